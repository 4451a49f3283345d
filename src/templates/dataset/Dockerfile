FROM python:3.12-slim AS build
COPY requirements.txt .
# requirements.txt lists every package to install, so pip adds none of its own choosing.
RUN pip install --no-cache-dir --no-deps --ignore-installed --no-warn-script-location --prefix /install -r requirements.txt
COPY server /app/server
COPY data/tasks.jsonl /app/data/tasks.jsonl
# The server may run under any user id.
RUN chmod -R a+rX /app

FROM python:3.12-slim
LABEL org.opencontainers.image.title="my-env" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Answer questions from a data set"
COPY --from=build /install /usr/local
COPY --from=build /app /app
WORKDIR /app
ENV PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PORT=8000
USER 1000:1000
EXPOSE 8000
CMD ["sh", "-c", "exec python -m uvicorn server.app:app --host 0.0.0.0 --port $PORT"]
