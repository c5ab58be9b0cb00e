# Build from the repository's root: docker build -f deploy/Dockerfile -t thera .
FROM python:3.11-slim-bookworm AS build
# EXTRAS=[search] adds the search bots, and numba with them.
ARG EXTRAS=
WORKDIR /src
COPY LICENSE README.md pyproject.toml hatch_build.py ./
COPY protos protos
COPY system system
COPY games games
COPY contests contests
COPY server server
COPY clients clients
RUN python3 -m venv /opt/thera \
 && /opt/thera/bin/pip install --no-cache-dir --disable-pip-version-check ".${EXTRAS}"

FROM python:3.11-slim-bookworm
# For a runner, PACKAGES="g++ nodejs" adds Debian's packages that bots may use.
ARG PACKAGES=
# Redis is the embedded store, for a container with no THERA_REDIS. Bubblewrap is a runner's sandbox.
# Tini reaps orphans.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap redis-server tini ${PACKAGES} \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home thera \
 && install -d -o thera -g thera -m 0700 /data
COPY --from=build /opt/thera /opt/thera
# It starts only when given THERA_TLS_CERT and THERA_TLS_KEY, or THERA_INSECURE=true.
ENV PATH=/opt/thera/bin:$PATH \
    THERA_LISTEN=0.0.0.0:50051 \
    THERA_DATA=/data \
    THERA_DOWNLOAD=false
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 50052
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["thera", "admin", "health"]
ENTRYPOINT ["tini", "--"]
CMD ["thera", "serve"]
