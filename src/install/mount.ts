import type { App } from '../http/env.js';
import type { Services } from '../http/services.js';

export function mountInstall(_app: App, _services: Services): void {}
