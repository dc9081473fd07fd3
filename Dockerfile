# For those without ko:  docker build --build-arg VERSION=0.1.0 -t REPOSITORY:0.1.0 .
ARG BUILDER=golang:1.26
# No shell and no libc; CA certificates, time zones, and the user 65532.
ARG BASE=gcr.io/distroless/static-debian12:nonroot

FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /unstick ./cmd/unstick

FROM $BASE
ARG VERSION=dev
LABEL org.opencontainers.image.title=unstick org.opencontainers.image.version=$VERSION
COPY --from=build /unstick /unstick
USER 65532:65532
ENTRYPOINT ["/unstick"]
CMD ["serve"]
