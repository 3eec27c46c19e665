# Puts Caddy in front, which gets and renews the certificate. From the repository's root:
#   DOMAIN=skills.example.com docker compose -f compose.yaml -f docker/compose.https.yaml up -d
services:
  skilldepot:
    # Only Caddy may reach it, or a caller could forge X-Forwarded-For.
    ports: !reset []
    environment:
      SKILLDEPOT_PUBLIC_URL: https://${DOMAIN:?set DOMAIN to the name that points at this machine}
      SKILLDEPOT_TRUST_PROXY: 1

  caddy:
    image: caddy:2
    restart: unless-stopped
    depends_on: [skilldepot]
    environment:
      DOMAIN: ${DOMAIN}
    ports:
      - 80:80
      - 443:443
    volumes:
      - ./docker/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    ulimits:
      nofile: 65536

volumes:
  certificates:
