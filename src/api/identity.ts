import type { Endpoint } from './endpoint.js';

export const identityEndpoints: Endpoint[] = [];
