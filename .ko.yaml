# No shell and no libc; CA certificates, time zones, and the user 65532.
defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
- id: unstick
  main: ./cmd/unstick
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags:
  - -s -w
  # $VERSION, or else the commit.
  - -X main.version={{ or (index .Env "VERSION") (index .Git "ShortCommit") "dev" }}
