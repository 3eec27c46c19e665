export interface Scalar {
  value: string | number | boolean | null;
  /** As the author typed it: `1.10`, where the value is 1.1. */
  typed: string;
}

/** A frontmatter value. Aliases share theirs, so a change makes a copy; that is also how changes are found. */
export type Value = Scalar | Value[] | Fields;

export type Fields = Map<string, Value>;

export function isScalar(value: Value): value is Scalar {
  return 'typed' in value;
}

export function textValue(text: string): Scalar {
  return { value: text, typed: text };
}

export function toJson(value: Value): unknown {
  if (isScalar(value)) return value.value;
  if (Array.isArray(value)) return value.map(toJson);
  return Object.fromEntries(Array.from(value, ([key, item]) => [key, toJson(item)]));
}
