/** How a client reaches its session. */
export interface Transport {
  /** Sends a frame and gives its reply. */
  send(request: string): Promise<string>;
  describe(what: "schema" | "metadata"): Promise<unknown>;
  close(): Promise<void>;
}
