import type { App } from '../http/env.js';
import type { Services } from '../http/services.js';

export function mountConsole(_app: App, _services: Services): void {}
