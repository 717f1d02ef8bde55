package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// callLimit bounds one call to Temporal, with the client's own retries.
const callLimit = 5 * time.Second

// server says where Temporal is. What its flags leave open, and TLS and the API
// key, come from Temporal's own variables and profile file.
type server struct{ address, namespace, queue string }

func (s *server) addFlags(set *pflag.FlagSet) {
	set.StringVar(
		&s.address, "temporal", "",
		"the Temporal server's `host:port` (default: TEMPORAL_ADDRESS or the profile's, else localhost:7233)",
	)
	set.StringVar(
		&s.namespace, "namespace", "",
		`the Temporal namespace (default: TEMPORAL_NAMESPACE or the profile's, else "default")`,
	)
	set.StringVar(
		&s.queue, "task-queue", "",
		`the task queue of this repository's workers (default: TEMPORAL_TASK_QUEUE, else "ralph")`,
	)
}

// options settles what the flags left open, and returns how to connect.
func (s *server) options() (client.Options, error) {
	o, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return o, fmt.Errorf("read Temporal's settings: %w", err)
	}
	s.address = cmp.Or(s.address, o.HostPort, client.DefaultHostPort)
	s.namespace = cmp.Or(s.namespace, o.Namespace, client.DefaultNamespace)
	s.queue = cmp.Or(s.queue, os.Getenv("TEMPORAL_TASK_QUEUE"), "ralph")
	o.HostPort, o.Namespace = s.address, s.namespace
	return o, nil
}

// dial connects, and makes sure that the namespace can be used.
func (s *server) dial(ctx context.Context, identity string, logs slog.Handler) (client.Client, error) {
	o, err := s.options()
	if err != nil {
		return nil, err
	}
	o.Identity, o.Logger = identity, log.NewStructuredLogger(slog.New(logs))
	ctx, cancel := context.WithTimeout(ctx, 2*callLimit)
	defer cancel()
	c, err := client.DialContext(ctx, o)
	if err != nil {
		return nil, s.unreachable(err)
	}
	_, err = c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.namespace})
	if err == nil {
		return c, nil
	}
	c.Close()
	if is[*serviceerror.NamespaceNotFound](err) {
		return nil, fmt.Errorf(
			"the Temporal server at %s has no namespace %q; "+
				"name another with --namespace, or make it with 'temporal operator namespace create'",
			s.address,
			s.namespace,
		)
	}
	return nil, s.unreachable(err)
}

func (s *server) unreachable(cause error) error {
	return fmt.Errorf(
		"reach Temporal at %s: %w; see that the server runs and that --temporal, TLS and the API key are right, then "+
			"start again",
		s.address,
		cause,
	)
}

// is reports whether err is or wraps an E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
