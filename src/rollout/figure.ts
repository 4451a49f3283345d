/** A number as the summary and the page show it. */
export const figure = (value: number): string => String(Number(value.toFixed(3)) || Number(value.toPrecision(3)));

export const percent = (share: number): string => {
  // Rounding must not turn a few into none, or most into all.
  const whole = Math.round(share * 100);
  return whole === 0 && share > 0 ? "<1%" : whole === 100 && share < 1 ? ">99%" : `${whole}%`;
};

export const binLabel = ({ from, to }: { from: number; to: number }): string =>
  from === to ? figure(from) : `${figure(from)} to ${figure(to)}`;
