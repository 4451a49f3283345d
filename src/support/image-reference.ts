const HOST = /^(?:[a-z0-9-]+(?:\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(?::\d+)?$/i;
const PATH_PART = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;

export const isValidTag = (tag: string): boolean => /^\w[\w.-]{0,127}$/.test(tag);

/** Whether this is `[HOST/]NAME[:TAG]`. */
export function isValidReference(reference: string): boolean {
  const { repository, tag } = splitReference(reference);
  const [first = "", ...rest] = repository.split("/");
  const startsWell = PATH_PART.test(first) || (rest.length > 0 && HOST.test(first));
  return repository.length <= 255 && startsWell && rest.every((part) => PATH_PART.test(part)) && isValidTag(tag);
}

export function splitReference(reference: string): { repository: string; tag: string } {
  const colon = reference.lastIndexOf(":");
  if (colon <= reference.lastIndexOf("/")) return { repository: reference, tag: "latest" };
  return { repository: reference.slice(0, colon), tag: reference.slice(colon + 1) };
}
