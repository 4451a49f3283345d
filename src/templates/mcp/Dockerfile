FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY build.mjs tsconfig.json ./
COPY vendor vendor
COPY src src
# The server may run under any user id.
RUN npm run build && npm prune --omit=dev --no-audit --no-fund && chmod -R a+rX .

FROM node:22-slim
LABEL org.opencontainers.image.title="my-env" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Answer a question about orders, using MCP tools"
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8000
USER 1000:1000
EXPOSE 8000
CMD ["node", "dist/server.mjs"]
