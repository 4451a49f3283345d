export type Child = Node | string | false | undefined | Child[];

const present = (children: Child[]): (Node | string)[] =>
  children.flatMap((child) => (Array.isArray(child) ? present(child) : child || []));

/** An element, from a tag with its classes, such as `p.muted`. A string child is always text. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> | null,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag as Tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export const fill = (element: Element, ...children: Child[]): void => element.replaceChildren(...present(children));

export const $ = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
