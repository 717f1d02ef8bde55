package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
)

// An acpClient holds one turn with an agent over the Agent Client Protocol.
//
// The SDK makes and answers requests. What the agent reports is read here as it
// comes, since the SDK queues notifications and hangs up after a burst of them.
type acpClient struct {
	toSDK         *io.PipeWriter
	choosingModel atomic.Bool
}

type acpMessage struct {
	ID     json.RawMessage            `json:"id"`
	Params struct{ Update acpUpdate } `json:"params"`
	Error  *acp.RequestError          `json:"error"`
	Result struct {
		SessionID  string         `json:"sessionId"`
		StopReason acp.StopReason `json:"stopReason"`
		Usage      struct {
			Input      int64 `json:"inputTokens"`
			CacheRead  int64 `json:"cachedReadTokens"`
			CacheWrite int64 `json:"cachedWriteTokens"`
			Output     int64 `json:"outputTokens"`
			Thought    int64 `json:"thoughtTokens"`
			Total      int64 `json:"totalTokens"`
		} `json:"usage"`
	} `json:"result"`
}

type acpUpdate struct {
	Type       string                `json:"sessionUpdate"`
	MessageID  string                `json:"messageId"`
	Content    struct{ Text string } `json:"content"`
	ToolCallID string                `json:"toolCallId"`
	Kind       string                `json:"kind"`
	Title      string                `json:"title"`
	Status     string                `json:"status"`
	Input      toolInput             `json:"rawInput"`
	Cost       struct {
		Amount   float64
		Currency string
	} `json:"cost"`
}

func (c *acpClient) decode(t *transcript, line []byte) {
	m, ok := parse[acpMessage](line)
	if !ok || t.reported {
		return
	}
	t.session = cmp.Or(t.session, m.Result.SessionID)
	switch {
	case m.ID == nil:
		m.Params.Update.apply(t)
		return
	case m.Error != nil:
		t.fail(c.fault(m.Error))
	case m.Result.StopReason == acp.StopReasonEndTurn:
		t.finish()
	case m.Result.StopReason != "":
		t.fail(&fault{text: "the turn stopped early: " + string(m.Result.StopReason)})
	}
	n := m.Result.Usage
	usage := Usage{Input: n.Input, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite, Output: n.Output}
	// Agents differ on whether output includes thought, and input the cache. The total tells.
	if n.Total == n.Input+n.Output+n.Thought || n.Total == usage.Tokens()+n.Thought {
		usage.Output += n.Thought
	}
	if usage.Tokens() > n.Total {
		usage = usage.lessCache()
	}
	t.usage = t.usage.Add(usage)
	_, _ = fmt.Fprintf(c.toSDK, "%s\n", line) // fails only once the turn is over
}

func (u acpUpdate) apply(t *transcript) {
	switch {
	case u.Type == "agent_message_chunk":
		t.sayFragmentOf(u.MessageID, u.Content.Text)
	case u.Type == "tool_call":
		t.callTool(u.ToolCallID, cmp.Or(u.Kind, "tool"), cmp.Or(u.Input.summary(), u.Title))
	case u.Cost.Currency == "USD":
		t.usage.CostUSD = new(u.Cost.Amount)
	}
	if u.Status == "completed" || u.Status == "failed" {
		t.endTool(u.ToolCallID)
		t.newMessage() // Copilot reports on a running tool as if the model spoke
	}
}

func (c *acpClient) fault(err *acp.RequestError) *fault {
	data, _ := parse[errorMessage](err.Data)
	f := classify(strings.TrimSuffix(err.Message+": "+cmp.Or(string(data), string(err.Data)), ": "), 0, time.Now())
	switch {
	case err.Code == acp.NewAuthRequired(nil).Code:
		f.cause = causeLogin
	case c.choosingModel.Load():
		f.cause = causeModel
	}
	return f
}

// connect starts the turn. It returns the agent's stdin, and a function to call
// once the agent has ended.
func (c *acpClient) connect(req Request, choices acpChoices) (stdin io.Reader, hangUp func()) {
	agentIn, toAgent := io.Pipe()
	sdkIn, toSDK := io.Pipe()
	c.toSDK = toSDK
	conn := acp.NewConnection(answerACP, toAgent, sdkIn)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	done := make(chan struct{})
	go func() {
		defer close(done)
		// decode has seen any refusal, and an agent that died is judged by its exit.
		_ = c.turn(context.Background(), conn, req, choices)
		sdkIn.Close()
		toAgent.Close()
	}()
	return agentIn, func() {
		agentIn.Close()
		toSDK.Close()
		<-done
	}
}

func (c *acpClient) turn(ctx context.Context, conn *acp.Connection, req Request, choices acpChoices) error {
	hello := acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}
	if _, err := acp.SendRequest[json.RawMessage](conn, ctx, acp.AgentMethodInitialize, hello); err != nil {
		return err
	}
	place := acp.NewSessionRequest{Cwd: req.Dir, McpServers: []acp.McpServer{}}
	reply, err := acp.SendRequest[json.RawMessage](conn, ctx, acp.AgentMethodSessionNew, place)
	if err != nil {
		return err
	}
	session, _ := parse[acpSession](reply)
	c.choosingModel.Store(true)
	if err := session.chooseModel(ctx, conn, choices.model); err != nil {
		return err
	}
	c.choosingModel.Store(false)
	if err := session.chooseEffort(ctx, conn, choices.effort); err != nil {
		return err
	}
	prompt := acp.PromptRequest{SessionId: session.ID, Prompt: []acp.ContentBlock{acp.TextBlock(req.Prompt)}}
	_, err = acp.SendRequest[json.RawMessage](conn, ctx, acp.AgentMethodSessionPrompt, prompt)
	return err
}

// answerACP approves what an agent asks to do. Ralph offers it nothing else.
func answerACP(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	request, _ := parse[struct{ Options []acp.PermissionOption }](params)
	// "Always" comes second: an agent may save it in the user's settings.
	kinds := []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways}
	for _, kind := range kinds {
		for _, option := range request.Options {
			if option.Kind == kind {
				return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
			}
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}
