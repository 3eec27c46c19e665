-- Sends the requests in a file in random order. Each answer must be a 200 of the length that its id had when it was
-- checked in full, give or take the digits of ttlMs.
local requests, lengths, threads = {}, {}, {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local text = assert(io.open(args[1], "rb")):read("*a")
  for length, request in text:gmatch("(%d+) (.-)\t") do
    table.insert(requests, request)
    table.insert(lengths, tonumber(length))
  end
  math.randomseed(1)
end

function request()
  return requests[math.random(#requests)]
end

function response(status, headers, body)
  local id = body:sub(1, 40):match('"id":(%d+)') or body:sub(-40):match('"id":(%d+)')
  local expected = id and lengths[tonumber(id) + 1]
  if status ~= 200 or not expected or math.abs(#body - expected) > 2 then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format('\n{"requests":%d,"rate":%f,"p99Ms":%f,"failed":%d}\n',
    summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failed))
end
