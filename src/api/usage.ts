import type { Endpoint } from './endpoint.js';

export const usageEndpoints: Endpoint[] = [];
