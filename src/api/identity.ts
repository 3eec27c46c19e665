import { ciTokenEndpoint } from './ci-tokens.js';
import type { Endpoint } from './endpoint.js';
import { grantEndpoints } from './grants.js';
import { publisherEndpoints } from './publishers.js';
import { roleMappingEndpoints } from './role-mappings.js';

export const identityEndpoints: Endpoint[] = [
  ...publisherEndpoints,
  ciTokenEndpoint,
  ...roleMappingEndpoints,
  ...grantEndpoints,
];
