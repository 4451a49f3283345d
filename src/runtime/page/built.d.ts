// What scripts/build/05-page.mjs makes of browser/.
export const SCRIPT: string;
export const STYLE: string;
