# Replicas of Treestep behind Caddy, on PostgreSQL. See docs/deployment.md.
name: treestep

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      SITE: ${SITE:-:80}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      app: { condition: service_healthy }

  app:
    build: .
    restart: unless-stopped
    deploy:
      replicas: ${REPLICAS:-2}
    environment:
      TREESTEP_DATABASE_URL: postgresql://treestep@database/treestep
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      TREESTEP_WORKERS: "1" # replicas are the processes here, and each opens up to 15 connections to the database
      TREESTEP_TRUSTED_PROXIES: "*" # no port is published, and Caddy replaces a client's own X-Forwarded headers
    env_file:
      - { path: treestep.env, required: false }
    cap_drop: [ALL]
    depends_on:
      database: { condition: service_healthy }

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: treestep
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=treestep]
      interval: 2s
      retries: 30

volumes:
  certificates:
  database:
