-- A KafkaRetentionPolicy's health, for Argo CD. It follows Ready and Stalled alone. The safety
-- conditions are about the cluster's traffic and consumers, which no sync can mend: they show in the
-- message, and the alerts page for them.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "waiting for the controller" }
end

local ready, stalled, warnings = {}, false, ""
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  elseif condition.type == "Stalled" then
    stalled = condition.status == "True"
  elseif condition.type ~= "Reconciling" and condition.status == "False" then
    warnings = warnings .. "; " .. condition.type .. " is False: " .. (condition.message or "")
  end
end

local health = "Progressing"
if stalled then
  health = "Degraded"
elseif ready.status == "True" then
  health = "Healthy"
elseif ready.reason == "Suspended" then
  health = "Suspended"
end
return { status = health, message = (ready.message or "") .. warnings }
