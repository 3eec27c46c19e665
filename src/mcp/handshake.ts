import { InitializeRequestParamsSchema } from '@modelcontextprotocol/core';
import { SKILLS_EXTENSION_ID } from '@modelcontextprotocol/core/ext/skills';
import type { View } from '../catalog/view.js';
import { PACKAGE_VERSION } from '../runtime/package.js';
import { type Method, membersOf, paramsOf } from './method.js';
import { type Era, LEGACY_VERSIONS, SUPPORTED_VERSIONS } from './protocol.js';

/** Clients key their caches by this name, not by URL: two views must never share one. */
export function serverInfoOf(publicUrl: string, view: View): { name: string; version: string } {
  const host = publicUrl.slice(publicUrl.indexOf('//') + 2);
  return { name: `skilldepot/${host}/${view.tenant.slug}/${view.channel.name}`, version: PACKAGE_VERSION };
}

function capabilitiesOf(_view: View, era: Era): object {
  // Without sessions, a 2025 client has no stream to be told on.
  const live = era === 'modern';
  return {
    resources: { listChanged: live, subscribe: live },
    extensions: { [SKILLS_EXTENSION_ID]: { directoryRead: true } },
  };
}

async function instructionsOf(view: View): Promise<string | undefined> {
  return view.tenant.record.instructions || undefined;
}

export const handshakeMethods: Record<string, Method> = {
  'server/discover': {
    era: 'modern',
    cacheable: true,
    async run({ view }) {
      const capabilities = capabilitiesOf(view, 'modern');
      return [
        membersOf({ supportedVersions: SUPPORTED_VERSIONS, capabilities, instructions: await instructionsOf(view) }),
      ];
    },
  },

  initialize: {
    era: 'legacy',
    cacheable: false,
    async run({ services, view, request }) {
      const wanted = paramsOf(InitializeRequestParamsSchema, request).protocolVersion;
      const result = {
        protocolVersion: LEGACY_VERSIONS.find((version) => version === wanted) ?? LEGACY_VERSIONS[0],
        capabilities: capabilitiesOf(view, 'legacy'),
        serverInfo: serverInfoOf(services.publicUrl, view),
        instructions: await instructionsOf(view),
      };
      return [membersOf(result)];
    },
  },

  ping: { era: 'legacy', cacheable: false, run: () => [] },
};
