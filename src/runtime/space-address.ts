const SPACE_ID = /^([\w-]+)\/([\w.-]+)$/;
const SPACE_PAGE = /^(?:https?:\/\/)?(?:www\.)?(?:huggingface\.co|hf\.co)\/spaces\/([\w.-]+)\/([\w.-]+)(?:[/?#]|$)/i;
const LONGEST_HOST_LABEL = 63;

/** The `owner/name` of a Space, from that id or from the address of its page on the Hub. */
export function spaceIdOf(target: string): string | undefined {
  const [, owner, name] = SPACE_PAGE.exec(target) ?? SPACE_ID.exec(target) ?? [];
  return owner && owner !== "localhost" ? `${owner}/${name}` : undefined;
}

/** Where a Space's app is served. Undefined for an id too long for a host name, which the Hub shortens its own way. */
export function spaceAppUrl(spaceId: string): string | undefined {
  const label = spaceId.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return label.length > LONGEST_HOST_LABEL ? undefined : `https://${label}.hf.space`;
}
