import assert from 'node:assert/strict';
import { CALLS, checkedAnswers, send } from './calls.mjs';
import { usualArchive, usualCatalog, usualSkill, writeArchive, writeFolder } from './catalog.mjs';
import { median, report, whole } from './report.mjs';
import { scratchPath, startDepot, startPeer } from './servers.mjs';

const archiveOf = (files) => writeArchive(scratchPath('skills.tar.gz'), files);

/** A server that has taken one small upload, so that its threads are running. */
async function warmDepot() {
  const depot = await startDepot();
  await depot.createTenant('warm-up', await archiveOf(usualCatalog(1, 'warm-up')));
  return depot;
}

async function publishMs({ archive, digests }) {
  const depot = await warmDepot();
  const target = await depot.createTenant('team', archive);
  await checkedAnswers(depot.url, await CALLS['skills/list'](depot.url, target, digests));
  await depot.stop();
  return target.publishMs;
}

export async function publish() {
  const folder = writeFolder(scratchPath('skills'), usualCatalog(1000));
  const [usual, large] = [await usualArchive(1000), await usualArchive(10_000)];
  const times = { ours: [], peer: [], large: [] };
  for (let round = 0; round < 5; round++) {
    times.ours.push(await publishMs(usual));
    const peer = await startPeer(folder);
    times.peer.push(peer.loadMs);
    await peer.stop();
    if (round < 3) times.large.push(await publishMs(large));
  }
  const [ours, peer, tenfold] = Object.values(times).map(median);
  report(
    'Publishing 1,000 skills',
    `${whole(ours)} ms; the peer loads them in ${whole(peer)} ms`,
    'no longer',
    ours <= peer,
  );
  report(
    'Publishing 10,000 skills',
    `${whole(tenfold)} ms, ${(tenfold / ours).toFixed(1)} times as long`,
    '12 times at most',
    tenfold <= 12 * ours,
  );
}

/** Each with a reader, so that there is a view to keep up to date. */
async function depotsOf(sizes) {
  const depots = [];
  for (const size of sizes) {
    const depot = await warmDepot();
    const target = await depot.createTenant('team', size > 0 && (await usualArchive(size)).archive);
    await send(depot.url, { target, method: 'skills/list' });
    depots.push({ ...depot, size, target, times: [] });
  }
  return depots;
}

export async function oneSkill() {
  const depots = await depotsOf([100, 10_000]);
  for (let round = 0; round < 41; round++) {
    const archive = await archiveOf(usualSkill(round * 2, 'changed'));
    for (const depot of depots) depot.times.push(await depot.publish('team', archive));
  }
  const [small, large] = depots.map(({ times }) => median(times));
  report(
    'Publishing one skill',
    `${large.toFixed(1)} ms into 10,000, ${small.toFixed(1)} ms into 100`,
    'twice at most',
    large <= 2 * small,
  );
  await Promise.all(depots.map((depot) => depot.stop()));
}

export async function startUp() {
  const depots = await depotsOf([0, 10_000]);
  await Promise.all(depots.map((depot) => depot.stop({ keep: true })));
  for (let round = 0; round < 7; round++) {
    for (const { dataDir, size, target, times } of depots) {
      const depot = await startDepot(dataDir);
      const { result } = await send(depot.url, { target, method: 'skills/list' });
      times.push(performance.now() - depot.began);
      assert.equal(result.skills.length, size / 50);
      await depot.stop({ keep: true });
    }
  }
  const [empty, large] = depots.map(({ times }) => median(times));
  report(
    'Start-up to the first skills/list',
    `${whole(large)} ms with 10,000 skills, ${whole(empty)} ms with none`,
    '1.5 times at most',
    large <= 1.5 * empty,
  );
}
