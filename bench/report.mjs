export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const whole = (value) => Math.round(value).toLocaleString('en');

export const percent = (share) => `${Math.round(share * 100)}%`;

export function report(what, figures, target, met) {
  if (!met) process.exitCode = 1;
  console.log(`${met ? 'met   ' : 'MISSED'}  ${what}: ${figures} (target: ${target})`);
}
