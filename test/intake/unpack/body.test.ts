import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { ZipFile } from 'yazl';
import { formOf, tarGzOf, tarOf, tarOfEntries, zipOf } from '../../archives.js';
import { encode } from '../receiving.js';
import { unpack } from './unpacking.js';

const FILES = { 'a/one.txt': 'first', 'a/two.txt': 'second' };
const BUILDERS = { zip: zipOf, tar: tarOf, 'tar.gz': tarGzOf, form: formOf };

const replaced = (bytes: Buffer, from: string, to: string) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');

/** Changes a tar's header, and makes its checksum right again. */
function patchHeader(tar: Buffer, start: number, offset: number, text: string) {
  const header = tar.subarray(start, start + 512);
  header.write(text, offset, 'latin1');
  const sum = header.fill(' ', 148, 156).reduce((total, byte) => total + byte, 0);
  header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148);
  return tar;
}

/** Changes the first entry of a zip's directory. */
function patchDirectory(zip: Buffer, change: (entry: Buffer) => void) {
  change(zip.subarray(zip.indexOf('PK\x01\x02')));
  return zip;
}

describe.each(Object.entries(BUILDERS))('a %s', (_, build) => {
  it('keeps names and bytes, and leaves an inner archive alone', async () => {
    const inner = await zipOf(FILES);
    const files = {
      'x.zip': inner,
      'a b/#%?.md': 'x\r\n',
      '日本語/é': '\ufeffbom',
      empty: '',
      [`${'n'.repeat(200)}/x`]: 'y',
    };
    expect((await unpack(await build(files))).files).toEqual({ ...files, 'x.zip': inner.toString() });
  });

  it('tells text from other bytes', async () => {
    const { entries } = await unpack(await build({ a: 'é', b: Buffer.from([0xe9]) }));
    expect(entries).toMatchObject([{ content: { utf8: true, size: 2 } }, { content: { utf8: false, size: 1 } }]);
  });

  it('counts a file that no skill could hold, without keeping it', async () => {
    const { files } = await unpack(await build({ small: 'x', large: Buffer.alloc(2 ** 24 + 1) }));
    expect(files).toEqual({ small: 'x', large: `oversized ${2 ** 24 + 1}` });
  });

  it('may reach each limit, but not pass it', async () => {
    const body = await build(FILES);
    expect((await unpack(body, { entries: 2, unpackedBytes: 11 })).files).toEqual(FILES);
    await expect(unpack(body, { entries: 1 })).rejects.toMatchObject({ kind: 'too-large', code: 'too-many-entries' });
    await expect(unpack(body, { unpackedBytes: 10 })).rejects.toMatchObject({
      kind: 'too-large',
      message: expect.stringMatching(/10 bytes.*a\/(one|two)\.txt/),
    });
  });

  it('refuses a path of kilobytes, without echoing it all', async () => {
    await expect(unpack(await build({ ['n'.repeat(5000)]: '' }))).rejects.toMatchObject({
      code: 'paths-too-long',
      message: expect.stringMatching(/^.{100,400}$/),
    });
  });
});

describe('a tar', () => {
  it('keeps modes, links and devices, and drops folders', async () => {
    const tar = await tarOfEntries([
      { name: './a/', type: 'directory' },
      { name: './old-style/' },
      { name: './a/run', content: 'sh', mode: 0o755 },
      { name: 'a/soft', type: 'symlink', linkname: '../資料' },
      { name: 'é/hard', type: 'link', linkname: './a/rün' },
      { name: 'a/null', type: 'character-device' },
      { name: '../up', content: 'as it came' },
    ]);
    expect((await unpack(tar)).files).toEqual({
      './a/run': 'sh*',
      'a/soft': 'symlink ../資料',
      'é/hard': 'hardlink ./a/rün',
      'a/null': 'device',
      '../up': 'as it came',
    });
  });

  it("reads git's global header and GNU long names", async () => {
    const long = `${'長'.repeat(50)}/SKILL.md`;
    const tar = await tarOfEntries([
      { name: 'pax_global_header', content: `52 comment=${'a'.repeat(40)}\n` },
      { name: '././@LongLink', content: `${long}\0` },
      { name: 'cut', content: 'text' },
    ]);
    patchHeader(patchHeader(tar, 0, 156, 'g'), 1024, 156, 'L');
    expect((await unpack(patchHeader(tar, 2048, 257, 'ustar  \0'))).files).toEqual({ [long]: 'text' });
  });

  it('takes a size from a PAX header or in base 256, and a long link target from GNU', async () => {
    const pax = await tarOfEntries([{ name: 'a', content: 'text', pax: { size: '4' } }]);
    expect((await unpack(patchHeader(pax, 1024, 124, '00000000000'))).files).toEqual({ a: 'text' });
    const binary = patchHeader(await tarOf({ a: 'text' }), 0, 124, `\x80${'\0'.repeat(10)}\x04`);
    expect((await unpack(binary)).files).toEqual({ a: 'text' });
    const linked = await tarOfEntries([
      { name: '././@LongLink', content: `${'t'.repeat(150)}\0` },
      { name: 'a', type: 'symlink', linkname: 'cut' },
    ]);
    expect((await unpack(patchHeader(linked, 0, 156, 'K'))).files).toEqual({ a: `symlink ${'t'.repeat(150)}` });
  });

  it('is refused where a PAX record is broken, not read under its shortened name', async () => {
    await expect(unpack(replaced(await tarOf({ é: '' }), '11 path', '12 path'))).rejects.toThrow('PAX header');
  });

  it('is read in the format before POSIX, where gzip tells that it is an archive', async () => {
    const old = patchHeader(await tarOf({ a: 'text' }), 0, 257, '\0'.repeat(8));
    expect((await unpack(gzipSync(old))).files).toEqual({ a: 'text' });
  });

  it('keeps the entries of an archive that was appended to it', async () => {
    const both = Buffer.concat([await tarGzOf({ a: '1' }), await tarGzOf({ b: '2' })]);
    expect((await unpack(both)).files).toEqual({ a: '1', b: '2' });
  });

  it('keeps a name that is not UTF-8 from passing for one', async () => {
    const plain = patchHeader(await tarOf({ cafe: '' }), 0, 3, '\xe9');
    const pax = replaced(await tarOf({ café: '' }), 'caf\xc3\xa9', 'caf\xe9s');
    expect((await unpack(plain)).entries[0]?.name.toString('latin1')).toBe('caf\xe9');
    expect((await unpack(pax)).entries[0]?.name.toString('latin1')).toBe('caf\xe9s');
  });

  it('is refused wherever it is cut before its end marker, also between entries', async () => {
    const tar = await tarOf({ a: Buffer.alloc(1024), é: 'x' });
    for (let length = 512; length <= tar.length - 1024; length += 256) {
      for (const cut of [tar.subarray(0, length), gzipSync(tar.subarray(0, length))]) {
        await expect(unpack(cut)).rejects.toMatchObject({ kind: 'malformed', code: 'corrupt-archive' });
      }
    }
  });

  it.each(['\x86', '-1 ', 'size', '\xff'])('is refused, not waited for, with the size %j', async (size) => {
    const tar = patchHeader(await tarOf(FILES), 0, 124, size);
    await expect(unpack(tar)).rejects.toMatchObject({ code: 'corrupt-archive' });
  });

  it('is refused where its gzip checksum is wrong', async () => {
    const archive = await tarGzOf(FILES);
    archive.writeUInt32LE(0, archive.length - 8);
    await expect(unpack(archive)).rejects.toMatchObject({ code: 'corrupt-archive' });
  });

  it('may have zeros after its gzip stream, as bsdtar writes to a pipe', async () => {
    const padded = Buffer.concat([await tarGzOf(FILES), Buffer.alloc(600_000)]);
    expect((await unpack(padded)).files).toEqual(FILES);
  });

  it('counts folders and padding against the limits', async () => {
    const folders = await tarOfEntries(['a/', 'b/'].map((name) => ({ name, type: 'directory' })));
    await expect(unpack(folders, { entries: 1 })).rejects.toMatchObject({ code: 'too-many-entries' });
    await expect(unpack(gzipSync(Buffer.alloc(2 ** 24)))).rejects.toMatchObject({ kind: 'too-large' });
  });

  it('refuses a sparse file, whose stored bytes are not its content', async () => {
    const pax = await tarOfEntries([{ name: 'a', content: 'map', pax: { 'GNU.sparse.major': '1' } }]);
    for (const tar of [pax, patchHeader(await tarOf(FILES), 0, 156, 'S')]) {
      await expect(unpack(tar)).rejects.toMatchObject({ code: 'unsupported-archive' });
    }
  });
});

describe('a zip', () => {
  it.each([{ forceZip64Format: true }, { compress: false }])('is read with %o', async (options) => {
    expect((await unpack(await zipOf(FILES, options))).files).toEqual(FILES);
  });

  it('keeps modes and links, drops folders, and may have data descriptors and a zip64 end', async () => {
    const zip = new ZipFile();
    zip.addEmptyDirectory('a');
    zip.addReadStream(Readable.from([Buffer.from('sh')]), 'a/run', { mode: 0o100755 });
    zip.addBuffer(Buffer.from('run'), 'a/link', { mode: 0o120777 });
    zip.end({ forceZip64Format: true, comment: '' });
    const bytes = await buffer(zip.outputStream);
    expect(bytes.includes('PK\x07\x08')).toBe(true);
    expect((await unpack(bytes)).files).toEqual({ 'a/run': 'sh*', 'a/link': 'symlink run' });
  });

  it('gives names as they came: UTF-8 without its flag, backslashes, a way out', async () => {
    const zip = replaced(await zipOf({ 'up/資料/x': 'y', dir_: '' }), 'up/', '..\\');
    const unflagged = patchDirectory(replaced(zip, 'dir_', 'dir\\'), (entry) => entry.writeUInt16LE(0, 8));
    expect((await unpack(unflagged)).files).toEqual({ '..\\資料/x': 'y' });
  });

  it('prefers the Unicode path that stands beside a name in a code page', async () => {
    // yazl's nine bytes of timestamp make way for a field with a two-byte name, taken from the comment.
    const zip = replaced(await zipOf({ Q: 'x' }, { fileComment: 'cc' }), 'QUT', '\x82UT');
    patchDirectory(zip, (entry) => {
      entry.writeUInt16LE(11, 30);
      entry.writeUInt16LE(0, 32);
      entry.write('up\x07\x00\x01', 47, 'latin1');
      entry.writeUInt32LE(crc32(Buffer.from([0x82])), 52);
      entry.write('é', 56);
    });
    zip[30] = 0x82;
    expect((await unpack(zip)).files).toEqual({ é: 'x' });
  });

  it.each([
    ['encrypted', (entry: Buffer) => entry.writeUInt16LE(1, 8), 'encrypted-archive'],
    ['packed by bzip2', (entry: Buffer) => entry.writeUInt16LE(12, 10), 'unsupported-archive'],
    ['wrong in its checksum', (entry: Buffer) => entry.writeUInt32LE(1, 16), 'corrupt-archive'],
    ['larger than it says', (entry: Buffer) => entry.writeUInt32LE(1, 24), 'corrupt-archive'],
    ['damaged in its name', (entry: Buffer) => entry.write('b', 46), 'corrupt-archive'],
  ])('names an entry that is %s', async (_, change, code) => {
    const zip = patchDirectory(await zipOf({ 'a/one.txt': 'x'.repeat(1000) }), change);
    await expect(unpack(zip)).rejects.toMatchObject({
      kind: 'malformed',
      code,
      message: expect.stringContaining('one.txt'),
    });
  });

  it('keeps hundreds of stored and deflated files apart, and names the damaged one among them', async () => {
    const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`file-${n}`, `${n} `.repeat(n % 50)]));
    const zip = new ZipFile();
    for (const [name, text] of Object.entries(files)) {
      zip.addBuffer(Buffer.from(text), name, { compress: !name.endsWith('3') });
    }
    zip.end();
    const bytes = await buffer(zip.outputStream);
    expect((await unpack(bytes)).files).toEqual(files);
    bytes[bytes.indexOf('file-222') + 'file-222'.length + 2] ^= 0xff;
    await expect(unpack(bytes)).rejects.toThrow('"file-222" does not match');
  });

  it('is refused where it is cut short, or counts too few entries', async () => {
    const zip = await zipOf(FILES);
    await expect(unpack(zip.subarray(0, -1))).rejects.toMatchObject({ code: 'corrupt-archive' });
    zip.writeUInt16LE(1, zip.length - 12);
    await expect(unpack(zip)).rejects.toThrow('more entries than it says');
  });
});

describe('a form', () => {
  it.each(['file', 'files', 'files[]'])('takes files, or one archive, in the field %s', async (field) => {
    expect(await unpack(formOf(FILES, field))).toMatchObject({ format: 'form', files: FILES });
    expect(await unpack(formOf({ blob: await tarGzOf(FILES) }, field))).toMatchObject({ format: 'tar', files: FILES });
  });

  it('keeps the backslashes of a Windows path', async () => {
    expect((await unpack(formOf({ 'a\\new\\x.md': 'y' }))).files).toEqual({ 'a\\new\\x.md': 'y' });
  });

  it('refuses what it would otherwise have to ignore', async () => {
    const withOption = formOf(FILES);
    withOption.append('dryRun', 'true');
    await expect(unpack(withOption)).rejects.toThrow(/"dryRun".*query/);
    await expect(unpack(formOf(FILES, 'upload'))).rejects.toMatchObject({ code: 'unexpected-field' });
  });

  it('is refused without a boundary, or wherever it is cut before its last one', async () => {
    const { bytes, contentType } = await encode(formOf(FILES));
    await expect(unpack(bytes, { type: 'multipart/form-data' })).rejects.toMatchObject({ code: 'corrupt-form' });
    for (let length = bytes.lastIndexOf('--') + 1; length > 0; length -= 7) {
      await expect(unpack(bytes.subarray(0, length), { type: contentType })).rejects.toMatchObject({
        kind: 'malformed',
      });
    }
  });
});

describe('the kind of a body', () => {
  it.each(['application/x-www-form-urlencoded', 'text/markdown'])('is told by its bytes, not by %s', async (type) => {
    expect(await unpack(await zipOf(FILES), { type })).toMatchObject({ format: 'zip', files: FILES });
  });

  it('is one SKILL.md where its type says so, whatever words it holds', async () => {
    const text = `${'-'.repeat(256)}mustard`;
    expect((await unpack(text, { type: 'Text/Markdown; charset=utf-8' })).files).toEqual({ 'SKILL.md': text });
    await expect(unpack(text)).rejects.toMatchObject({
      code: 'unknown-format',
      message: expect.stringContaining('text/markdown'),
    });
  });
});
