import { directoryMethods } from './directory.js';
import { handshakeMethods } from './handshake.js';
import type { Method } from './method.js';
import { promptMethods } from './prompts.js';
import { resourceMethods } from './resources.js';
import { skillMethods } from './skills.js';
import { toolMethods } from './tools/methods.js';

/** Every method with a single answer; `subscriptions/listen` is a stream. */
export const METHODS: ReadonlyMap<string, Method> = new Map(
  Object.entries({
    ...handshakeMethods,
    ...skillMethods,
    ...resourceMethods,
    ...directoryMethods,
    ...toolMethods,
    ...promptMethods,
  }),
);
