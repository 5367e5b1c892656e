# Runs the hook stub wherever it is installed, with this script's arguments.
# It always succeeds: agents drop the prompt when a hook fails.
# The stub inherits standard input; a pipeline would re-encode the payload.
try {
    $stub = @(
        (Get-Command aforesaid-hook -CommandType Application -ErrorAction SilentlyContinue).Source
        "$env:LOCALAPPDATA\Programs\aforesaid\aforesaid-hook.exe"
        "$HOME\go\bin\aforesaid-hook.exe"
    ) | Where-Object { $_ -and (Test-Path -LiteralPath $_ -PathType Leaf) } | Select-Object -First 1
    if ($stub) { & $stub @args }
} catch {}
exit 0
