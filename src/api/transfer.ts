import type { Endpoint } from './endpoint.js';

export const transferEndpoints: Endpoint[] = [];
