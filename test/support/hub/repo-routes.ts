import { cardErrors, cardOf } from "./card.js";
import { completeMultipart } from "./file-routes.js";
import { checkHardware, listHardware, setValue } from "./space-routes.js";
import { Refusal } from "./store.js";

export const canWrite = (user, id) =>
  user?.role === "write" && (user.repo ? user.repo === id : [user.name, ...user.orgs].includes(id.split("/")[0]));

function signedIn(user) {
  if (!user) throw new Refusal(401, "Invalid username or password.");
  return user;
}

function whoami({ user }) {
  const { name, orgs, isPro, role } = signedIn(user);
  const auth = { type: "access_token", accessToken: { displayName: "test", role } };
  return { type: "user", name, isPro, orgs: orgs.map((org) => ({ type: "org", name: org })), auth };
}

async function newRepo({ hub, user, json }, type, id, sdk) {
  if (!canWrite(signedIn(user), id)) throw new Refusal(403, `You don't have the rights to create a ${type} there`);
  if (!/^[\w.-]+\/\w([\w.-]{0,94}\w)?$/.test(id) || /--|\.\.|\.git$/.test(id)) throw new Refusal(400, "Invalid name");
  if (sdk === "docker" && !user.isPro) throw new Refusal(402, "Docker Spaces require a PRO subscription");
  if (json.hardware) checkHardware(user, json.hardware);
  if (hub.repo(id, type)) {
    throw new Refusal(409, `You already created this ${type} repo`, { body: { url: `${hub.url}/${type}s/${id}` } });
  }
  const repo = await hub.addRepo(id, {
    type,
    sdk,
    visibility: json.visibility ?? (json.private ? "private" : "public"),
  });
  repo.hardware = json.hardware ?? repo.hardware;
  for (const kind of ["secrets", "variables"]) for (const entry of json[kind] ?? []) setValue(repo, kind, entry);
  return repo;
}

async function create(call) {
  const { type, organization, name, sdk } = call.json;
  if (!["space", "dataset"].includes(type)) throw new Refusal(400, "This stand-in holds only Spaces and datasets");
  if (type === "space" && !sdk) throw new Refusal(400, '"sdk" is required');
  const { id } = await newRepo(call, type, `${organization ?? signedIn(call.user).name}/${name}`, sdk);
  return { url: `${call.hub.url}/${type}s/${id}`, name: id, id };
}

async function duplicate(call) {
  const copy = await newRepo(call, call.repo.type, call.json.repository, "docker");
  copy.commits = [...call.repo.commits];
  copy.runtime?.redeploy();
  return { url: `${call.hub.url}/${copy.type}s/${copy.id}` };
}

function validateYaml({ json }) {
  const errors = cardErrors(json.content, json.repoType);
  if (errors.length > 0) throw new Refusal(400, undefined, { body: { errors, warnings: [] } });
  return { errors, warnings: [] };
}

function info({ repo, params: [revision = "main"] }) {
  const { sha, tree } = repo.at(revision);
  const siblings = [...tree.keys()].map((rfilename) => ({ rfilename }));
  const space = repo.runtime && { visibility: repo.visibility, host: repo.host, runtime: repo.runtime.describe() };
  return {
    _id: repo.id,
    id: repo.id,
    sha,
    private: repo.private,
    siblings,
    cardData: cardOf(repo.text("README.md")),
    ...space,
  };
}

function settings({ repo, json }) {
  if (!["public", "protected", "private"].includes(json.visibility)) throw new Refusal(400, '"visibility" is required');
  repo.visibility = json.visibility;
  return {};
}

export const GLOBAL_ROUTES = [
  ["GET", /^\/api\/whoami-v2$/, "none", whoami],
  ["GET", /^\/api\/spaces\/hardware$/, "none", listHardware],
  ["POST", /^\/api\/repos\/create$/, "none", create],
  ["POST", /^\/api\/validate-yaml$/, "none", validateYaml],
  ["POST", /^\/api\/complete_multipart\/(.+)$/, "none", completeMultipart],
];

export const REPO_ROUTES = [
  ["GET", /^(?:\/revision\/(.+))?$/, "read", info],
  ["PUT", /^\/settings$/, "write", settings],
  ["POST", /^\/duplicate$/, "read", duplicate],
];
