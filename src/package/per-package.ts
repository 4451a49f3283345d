/** Reads something once for each reading of a package, however many checks ask for it. */
export function perPackage<Source extends object, Value>(read: (source: Source) => Value): (source: Source) => Value {
  const known = new WeakMap<Source, Value>();
  return (source) => {
    if (!known.has(source)) known.set(source, read(source));
    return known.get(source) as Value;
  };
}
