//go:build e2e

// Command empty is the least that a Go HTTP server can be. It listens on the address that it is given.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // The sender sees a broken connection for itself.
		w.WriteHeader(http.StatusNoContent)
	})))
}
