//go:build e2e

// Command plain serves the baseline handler on the address that it is given.
package main

import (
	"log"
	"net/http"
	"os"

	"github.com/unstick/unstick/test/bench/baseline"
)

func main() { log.Fatal(http.ListenAndServe(os.Args[1], baseline.Handler(baseline.Running))) }
