import type { Endpoint } from './endpoint.js';

export const sweepEndpoints: Endpoint[] = [];
