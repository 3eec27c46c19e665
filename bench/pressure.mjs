import { once } from 'node:events';
import { truncateSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { CALLS, requestOf } from './calls.mjs';
import { noise, skillName, usualSkill, writeArchive } from './catalog.mjs';
import { depotWith } from './reads.mjs';
import { median, report, whole } from './report.mjs';
import { scratchPath, startDepot } from './servers.mjs';
import { prepareLoad } from './wrk.mjs';

const oneSkillArchive = (seed) => writeArchive(scratchPath('skill.tar'), usualSkill(0, seed));

/** 1,000 usual skills, each with an image that brings it to 200 KB. */
function* heavyCatalog() {
  for (let index = 0; index < 1000; index++) {
    yield* usualSkill(index, 'heavy');
    yield [`${skillName(index)}/assets/image.png`, noise(`image ${index}`, 182_000)];
  }
}

export async function upload() {
  const depot = await depotWith(1000);
  const archive = await writeArchive(scratchPath('heavy.tar'), heavyCatalog());
  const load = await prepareLoad(depot.url, await depot.callsOf('resources/read'));
  await load.start({ seconds: 2 }).finished;
  const p99s = [];
  for (let round = 0; round < 5; round++) {
    const reading = load.start({ seconds: 120 });
    await depot.createTenant(`uploader-${round}`, archive);
    p99s.push((await reading.stop()).p99Ms);
  }
  const [p99, peak] = [median(p99s), depot.memory('VmHWM')];
  report('Reads while another tenant uploads 200 MB', `p99 ${p99.toFixed(1)} ms`, 'under 50 ms', p99 < 50);
  report('Memory meanwhile', `${whole(peak)} MB at the peak`, 'under 500 MB', peak < 500);
  await depot.stop();
}

/** A bare socket, so that the clients' own work stays out of the figure. */
async function openStream(port, target, notifications = { resourcesListChanged: true }) {
  const socket = connect(port, '127.0.0.1').setEncoding('latin1');
  socket.write(requestOf({ target, method: 'subscriptions/listen', params: { notifications } }, 1).raw);
  const hear = (words) =>
    new Promise((resolve, reject) => {
      const check = (text) => text.includes(words) && resolve(socket.off('data', check).off('close', reject));
      socket.on('data', check).once('close', reject);
    });
  await hear('acknowledged');
  return { hear, close: () => once(socket.destroy(), 'close') };
}

async function tellListeners(depot, targets, when) {
  const streams = [];
  for (const target of targets) streams.push(await openStream(depot.port, target));
  const [sinceUpload, sinceRelease] = [[], []];
  for (let round = 0; round < 5; round++) {
    const archive = await oneSkillArchive(`${when} ${round}`);
    const told = Promise.all(streams.map(({ hear }) => hear('list_changed')));
    const began = Date.now();
    await Promise.all([depot.publish(targets[0].slug, archive), told]);
    const ended = Date.now();
    const [release] = (await depot.api('GET', `/tenants/${targets[0].slug}/releases?limit=1`)).items;
    sinceUpload.push(ended - began);
    sinceRelease.push(ended - Date.parse(release.createdAt));
  }
  const spread = (times) => `${whole(median(times))} ms (${whole(Math.max(...times))} at worst)`;
  const figures = `all told ${spread(sinceRelease)} after the release, ${spread(sinceUpload)} after the upload began`;
  report(`5,000 listening hosts, ${when}`, figures, '500 ms after the release', Math.max(...sinceRelease) <= 500);
  const memory = depot.memory('VmHWM');
  report('Memory meanwhile', `${whole(memory)} MB at the peak`, 'under 250 MB', memory < 250);
  await Promise.all(streams.map(({ close }) => close()));
}

export async function listeners() {
  const depot = await depotWith(1000);
  const [target] = depot.targets;
  const targets = [];
  while (targets.length < 5000) targets.push({ ...target, token: await depot.createToken(target.slug) });
  await tellListeners(depot, targets, 'on the process that just stored their skills and tokens');
  await depot.stop({ keep: true });
  const restarted = await startDepot(depot.dataDir);
  await restarted.scrape();
  await tellListeners(restarted, targets, 'after a restart');
  await restarted.stop();
}

export async function soak() {
  const seconds = Number(process.env.BENCH_SOAK_SECONDS ?? 600);
  const depot = await depotWith(1000);
  const calls = await Promise.all(Object.keys(CALLS).map(depot.callsOf));
  const load = await prepareLoad(depot.url, calls.flat());
  // An unlisted skill: each release makes the view serialise its pages again, but leaves the checked answers as they are.
  const [target] = depot.targets;
  const [name, tenant] = [skillName(1000), `/tenants/${target.slug}`];
  const publishAnew = async (seed) =>
    depot.publish(target.slug, await writeArchive(scratchPath('skill.tar'), usualSkill(1000, seed)));
  await publishAnew('first');
  await depot.api('PATCH', `${tenant}/skills/${name}`, { listed: false });
  const reading = load.start({ seconds });
  const memory = [];
  let rounds = 0;
  for (const end = Date.now() + seconds * 1000; Date.now() < end; rounds++) {
    const listener = { ...target, token: await depot.createToken(target.slug) };
    const stream = await openStream(depot.port, listener, { resourceSubscriptions: [`skill://${name}/SKILL.md`] });
    await Promise.all([stream.hear('resources/updated'), publishAnew(`round ${rounds}`)]);
    await stream.close();
    await depot.api('GET', `${tenant}/skills?q=${skillName(rounds % 1000)}`);
    await depot.api('GET', `${tenant}/diff`);
    if (rounds % 20 === 0) await Promise.all([depot.api('POST', `${tenant}/gc`, { keep: 5 }), depot.scrape()]);
    memory.push(depot.memory('VmRSS'));
    truncateSync(depot.logFile);
    await sleep(500);
  }
  const { requests } = await reading.finished;
  const fifths = [0, 1, 2, 3, 4].map((part) => median(memory.slice((part * rounds) / 5, ((part + 1) * rounds) / 5)));
  const figures = `${whole(requests)} reads and ${rounds} publishes with no error; ${fifths.map(whole).join(', ')} MB in each fifth`;
  report(
    `${seconds} s of mixed load`,
    figures,
    'the last fifth within 10% of the second',
    fifths[4] <= 1.1 * fifths[1],
  );
  await depot.stop();
}
