-- For wrk: sends the requests in a file, one a line as "TOKEN BODY", round and round.
local requests, sent = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    local token, body = line:match("(%S+) (.*)")
    local headers = {["Authorization"] = "Bearer " .. token, ["Content-Type"] = "application/json"}
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end
