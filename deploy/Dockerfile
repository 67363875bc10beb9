# From the root of the checkout: docker build -f deploy/Dockerfile -t sidenote .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY deploy/install-packages deploy/
RUN deploy/install-packages build
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags '-s -w' -o /out/bin/ ./cmd/sidenote \
 && install -D -m 644 LICENSE /out/share/doc/sidenote/LICENSE \
 && deploy/package/licences ./cmd/sidenote >/out/share/doc/sidenote/THIRD-PARTY

FROM debian:bookworm-slim
# The user has the id of the one in SpacetimeDB's image, to read what that writes.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libsystemd0 libvectorscan5 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --no-create-home sidenote \
 && install -d -o sidenote -g sidenote /var/lib/sidenote
COPY --from=build /out/ /usr/local/
USER 1000:1000
ENV STATE_DIRECTORY=/var/lib/sidenote
ENTRYPOINT ["sidenote"]
