export const reads = {};

export const writes = {};
