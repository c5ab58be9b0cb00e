# Two nodes on one durable Valkey, behind nginx on port 443. See docs/hosting.md.
# Put fullchain.pem and privkey.pem in tls/, beside this file, then: docker compose up -d --build
name: thera

x-settings: &settings
  THERA_REDIS: redis://valkey:6379
  THERA_INSECURE: "true" # nginx ends TLS, and no port of a node is published
  THERA_TRUSTED_PROXIES: "172.30.51.10,fd74:6865:7261::10"
  THERA_METRICS: 0.0.0.0:9464
  THERA_LOG_FORMAT: json
  THERA_REGISTRATION: ${THERA_REGISTRATION:-open}
  THERA_ORGANISERS: ${THERA_ORGANISERS:-}
  THERA_RUNNERS: ${THERA_RUNNERS:-off} # 0 takes hand-ins, which the runner below then plays

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: local

x-node: &node
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: "[search]"
  cap_drop: [ALL]
  stop_grace_period: 30s
  volumes: [files:/data] # Handed-in bots, which both nodes must see.
  depends_on:
    valkey:
      condition: service_healthy

services:
  valkey:
    <<: *service
    image: valkey/valkey:8-alpine
    command:
      - valkey-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    volumes: [valkey:/data]
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 2s
      start_period: 5m

  # The addresses are fixed because nginx looks names up only when it starts.
  node1:
    <<: *node
    environment:
      <<: *settings
      THERA_HOUSE_BOTS: "true" # on one node only
    networks:
      default:
        ipv4_address: 172.30.51.11
        ipv6_address: "fd74:6865:7261::11"
      runners:

  node2:
    <<: *node
    environment: *settings
    networks:
      default:
        ipv4_address: 172.30.51.12
        ipv6_address: "fd74:6865:7261::12"
      runners:

  # Only with COMPOSE_PROFILES=hand-ins.
  runner:
    <<: *service
    profiles: [hand-ins]
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        EXTRAS: "[search]" # for numpy
        PACKAGES: ${RUNNER_PACKAGES:-}
    command: [thera, runner]
    environment:
      THERA_SERVER: node1:50051,node2:50051
      THERA_RUNNER_TOKEN: ${THERA_RUNNER_TOKEN:-}
    cap_drop: [ALL]
    # Docker's defaults forbid the sandbox its namespaces, its mounts and its own /proc.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    healthcheck:
      disable: true # The image's check is for a server.
    # It runs strangers' code, so it is kept from the network on which Valkey has no password.
    networks: [runners]

  nginx:
    <<: *service
    image: nginx:stable-alpine
    ports: ["443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ./tls:/etc/nginx/tls:ro
    depends_on:
      node1:
        condition: service_healthy
      node2:
        condition: service_healthy
    networks:
      default:
        ipv4_address: 172.30.51.10
        ipv6_address: "fd74:6865:7261::10"

networks:
  default:
    # Otherwise Docker relays IPv6 clients from its own address, and they share one rate limit.
    enable_ipv6: true
    ipam:
      config:
        - subnet: 172.30.51.0/24
          ip_range: 172.30.51.128/25
        - subnet: fd74:6865:7261::/64
          ip_range: fd74:6865:7261::1:0/112
  runners:
    internal: true

volumes:
  valkey:
  files:
