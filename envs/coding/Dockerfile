FROM node:22-slim
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
LABEL org.opencontainers.image.title="coding" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Run Python to answer a question about a list"
WORKDIR /app/dist
COPY --chmod=644 dist/ ./
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8000
USER 1000:1000
EXPOSE 8000
CMD ["node", "server.mjs"]
