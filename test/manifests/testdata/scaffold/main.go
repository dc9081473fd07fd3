// Command scaffold stands in for the main module that func generates. It serves the function
// for as long as the command in its arguments runs, and appends the function's URL to them.
package main

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"

	function "github.com/unstick/unstick"
)

// func's runtime ignores an optional method whose signature is wrong. Here it does not compile.
type instance interface {
	Handle(http.ResponseWriter, *http.Request)
	Start(context.Context, map[string]string) error
	Stop(context.Context) error
	Ready(context.Context) (bool, error)
	Alive(context.Context) (bool, error)
}

func main() {
	var f instance = function.New()
	ctx := context.Background()
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}

	// As under func, requests may arrive before Start has returned.
	server := httptest.NewServer(http.HandlerFunc(f.Handle))
	go func() {
		if err := f.Start(ctx, env); err != nil {
			log.Fatal(err)
		}
	}()

	client := exec.Command(os.Args[1], append(os.Args[2:], server.URL)...)
	report, err := client.CombinedOutput()
	if err != nil {
		log.Fatalf("%v: %s", err, report)
	}
	server.Close()
	if err := f.Stop(ctx); err != nil {
		log.Fatal(err)
	}
	// Apart from the function's own log.
	if err := os.WriteFile(env["REPORT"], report, 0o600); err != nil {
		log.Fatal(err)
	}
}
