FROM node:22-slim
LABEL org.opencontainers.image.title="echo" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Two MCP tools that give back what they are sent"
WORKDIR /app/dist
COPY --chmod=644 dist/ ./
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8000
USER 1000:1000
EXPOSE 8000
CMD ["node", "server.mjs"]
