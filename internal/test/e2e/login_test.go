package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// cmdLogins starts a mock that renews logins. Claude Code cannot be given another
// address for that, so the mock is its proxy too, and itself answers for any host.
func cmdLogins(ts *testscript.TestScript, _ bool, _ []string) {
	certificate, err := selfSigned("platform.claude.com")
	ts.Check(err)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(renewLogin))
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.Config.ErrorLog = log.New(io.Discard, "", 0) // of handshakes for other hosts
	secure.StartTLS()
	ts.Defer(secure.Close)
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			tunnel(w, secure.Listener.Addr())
		} else {
			renewLogin(w, r)
		}
	}))
	ts.Defer(plain.Close)

	path := ts.MkAbs(ts.Getenv("WORK") + "/logins.pem")
	ts.Check(
		writeFile(path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}))),
	)
	ts.Setenv("NODE_EXTRA_CA_CERTS", path)
	ts.Setenv("HTTPS_PROXY", plain.URL)
	ts.Setenv("NO_PROXY", "127.0.0.1")
	ts.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", plain.URL+"/oauth/token")
}

func renewLogin(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/oauth/token") {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"access_token": "renewed-access", "refresh_token": "renewed-refresh", "expires_in": 28800,
		"scope": "user:inference user:profile"}`)
}

// tunnel joins the client of a CONNECT request to the server at addr.
func tunnel(w http.ResponseWriter, addr net.Addr) {
	server, err := net.Dial("tcp", addr.String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	_, _ = io.Copy(server, client)
}

func selfSigned(host string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
