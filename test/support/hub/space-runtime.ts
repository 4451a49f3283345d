import { cardOf } from "./card.js";

/**
 * A Space's life. It moves one stage for each look that a client takes, so no test depends on speed. As on the Hub,
 * the first looks after a change still show the deployment before it.
 */
export class SpaceRuntime {
  state = { stage: "NO_APP_FILE" };
  /** The commit, variables and secrets that each build began with. */
  builds = [];
  logs = { build: [], run: [] };
  /** The address of the server behind the Space. */
  backend = undefined;
  #steps = [];

  constructor(hub, repo) {
    Object.assign(this, { hub, repo });
  }

  redeploy() {
    const { head, variables, secrets } = this.repo;
    if (!head.tree.has("Dockerfile") || this.state.stage === "PAUSED") return;
    const build = { sha: head.sha, variables: { ...variables }, secrets: { ...secrets } };
    this.builds.push(build);
    const prefix = this.state.stage.startsWith("RUNNING") ? "RUNNING_" : "";
    const card = cardOf(this.repo.text("README.md"));
    let outcome: object;
    const fail = (stage, errorMessage) => {
      this.#steps = [];
      return { stage, errorMessage, sha: this.state.sha };
    };
    this.#steps = [
      ...Array.from({ length: this.hub.staleLooks }, () => () => this.state),
      () => {
        if (card.sdk !== "docker") return fail("CONFIG_ERROR", "Missing configuration in README");
        const finish = (result) => {
          outcome = result;
          this.logs = { build: result.buildLog ?? [`Build queued for ${build.sha}`, "DONE"], run: result.runLog ?? [] };
        };
        const result = this.hub.deploy({ ...build, files: this.repo.files(), port: card.app_port ?? 7860 });
        if (result instanceof Promise) result.then(finish, (error) => finish({ buildError: error.message }));
        else finish(result);
        return { stage: `${prefix}BUILDING`, sha: this.state.sha };
      },
      () => {
        if (!outcome) return undefined;
        if (outcome.buildError) return fail("BUILD_ERROR", outcome.buildError);
        return { stage: `${prefix}APP_STARTING`, sha: this.state.sha };
      },
      () => {
        this.backend = outcome.url;
        return outcome.runError ? fail("RUNTIME_ERROR", outcome.runError) : { stage: "RUNNING", sha: build.sha };
      },
    ];
  }

  describe() {
    const { hardware } = this.repo;
    return {
      ...this.state,
      hardware: { current: this.state.stage === "RUNNING" ? hardware : null, requested: hardware },
    };
  }

  look() {
    const next = this.#steps[0]?.();
    if (next) this.#steps.shift();
    this.state = next ?? this.state;
    return this.describe();
  }
}
