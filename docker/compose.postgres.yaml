# Two replicas on PostgreSQL behind Caddy, at http://localhost:4820. It stands alone; see docs/scale-out.md.
#   export POSTGRES_PASSWORD=$(openssl rand -hex 24) SKILLDEPOT_ADMIN_TOKEN=$(openssl rand -hex 24)
#   docker compose -f docker/compose.postgres.yaml up -d
name: skilldepot-postgres

x-replica: &replica
  build: ..
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    SKILLDEPOT_DATABASE_URL: postgres://skilldepot@postgres/skilldepot
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, and keep it for later starts}
    SKILLDEPOT_ADMIN_TOKEN: ${SKILLDEPOT_ADMIN_TOKEN:?set SKILLDEPOT_ADMIN_TOKEN to at least 24 characters}
    SKILLDEPOT_PUBLIC_URL: ${SKILLDEPOT_PUBLIC_URL:-http://localhost:4820}
    SKILLDEPOT_TRUST_PROXY: 1
  # The server gives requests in flight 25 seconds.
  stop_grace_period: 30s
  # Each listening host holds a connection.
  ulimits:
    nofile: 65536
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: skilldepot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the server that the image runs for its first set-up answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=skilldepot]
      interval: 2s
      retries: 30

  replica-1: *replica
  replica-2: *replica

  caddy:
    image: caddy:2
    restart: unless-stopped
    depends_on: [replica-1, replica-2]
    ports:
      # This machine only: tokens must not cross a network without HTTPS.
      - 127.0.0.1:4820:4820
    volumes:
      - ./replicas.Caddyfile:/etc/caddy/Caddyfile:ro
    ulimits:
      nofile: 65536

volumes:
  database:
