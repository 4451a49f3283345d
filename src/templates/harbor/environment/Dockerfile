# Only this folder is built into the image, so the agent sees neither solution/ nor tests/.
FROM python:3.12-slim

LABEL org.opencontainers.image.title="my-org/my-env" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Work out what each customer owes from an untidy export of orders."

RUN useradd --create-home agent && install -d -o agent /app
WORKDIR /app
COPY orders.csv ./
