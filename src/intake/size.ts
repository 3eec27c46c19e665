const UNITS: [string, number][] = [
  ['GiB', 2 ** 30],
  ['MiB', 2 ** 20],
  ['KiB', 2 ** 10],
];

export function formatSize(bytes: number): string {
  const unit = UNITS.find(([, size]) => bytes >= size);
  return unit ? `${Number((bytes / unit[1]).toFixed(1))} ${unit[0]}` : `${bytes} bytes`;
}
