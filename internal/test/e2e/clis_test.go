package e2e

// A realCLI says how to point an agent at the mock, with a dummy key and with
// telemetry and updates off. In env and files, $MOCK is the mock's address.
type realCLI struct {
	name string
	// model is one that the CLI accepts and does not choose by itself.
	model string
	env   []string
	// files maps a path in HOME to its content.
	files map[string]string
	// scripts names its folders of testdata, besides "every".
	scripts []string
}

var realCLIs = []realCLI{
	{
		name: "claude", model: "claude-haiku-5-5", scripts: []string{"limits", "memory", "claude"},
		env: []string{
			"ANTHROPIC_BASE_URL=$MOCK",
			"ANTHROPIC_API_KEY=sk-ant-dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"DISABLE_TELEMETRY=1",
			"DISABLE_ERROR_REPORTING=1",
			"DISABLE_AUTOUPDATER=1",
		},
	},
	{
		name: "codex", model: "gpt-5.5", scripts: []string{"limits"},
		env: []string{"CODEX_API_KEY=sk-dummy"},
		files: map[string]string{".codex/config.toml": `
			model_provider = "mock"
			chatgpt_base_url = "$MOCK/backend-api/"
			check_for_update_on_startup = false
			model_providers.mock = { name = "mock", base_url = "$MOCK/v1", env_key = "CODEX_API_KEY", wire_api = "responses" }
			analytics.enabled = false
			feedback.enabled = false
			otel = { exporter = "none", metrics_exporter = "none" }
			features = { plugins = false, remote_plugin = false, apps = false, daemon_updates = false }`},
	},
	{
		name: "gemini", model: "gemini-2.5-pro", scripts: []string{"acp"},
		env: []string{"GOOGLE_GEMINI_BASE_URL=$MOCK", "GEMINI_API_KEY=dummy"},
		files: map[string]string{".gemini/settings.json": `{
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
			"security": {"auth": {"selectedType": "gemini-api-key"}}}`},
	},
	{
		name: "copilot", model: "mock-model", scripts: []string{"acp"},
		env: []string{
			"COPILOT_PROVIDER_BASE_URL=$MOCK/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=usual",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		},
	},
	{
		name: "opencode", model: "mock/mock-model", scripts: []string{"acp"},
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		},
		files: map[string]string{".config/opencode/opencode.json": `{
			"autoupdate": false, "share": "disabled", "enabled_providers": ["mock"], "model": "mock/usual",
			"provider": {"mock": {
				"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$MOCK/v1", "apiKey": "dummy"},
				"models": {"usual": {}, "mock-model": {
					"cost": {"input": 3, "output": 15}, "limit": {"context": 1000000, "output": 8192},
					"variants": {"low": {"reasoningEffort": "low"}}}}}}}`},
	},
	{
		name: "qwen", model: "mock-model", scripts: []string{"acp", "memory"},
		env: []string{"OPENAI_BASE_URL=$MOCK/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=usual"},
		files: map[string]string{".qwen/settings.json": `{
			"general": {"enableAutoUpdate": false},
			"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
			"security": {"auth": {"selectedType": "openai"}}}`},
	},
	{
		name: "kimi", model: "mock-model", scripts: []string{"acp"},
		env: []string{"KIMI_DISABLE_TELEMETRY=1", "KIMI_CODE_NO_AUTO_UPDATE=1"},
		files: map[string]string{".kimi-code/config.toml": `
			telemetry = false
			default_model = "usual"
			providers.mock = { type = "kimi", base_url = "$MOCK/v1", api_key = "dummy" }
			models.usual = { provider = "mock", model = "usual", max_context_size = 1000000 }
			models.mock-model = { provider = "mock", model = "mock-model", max_context_size = 1000000, capabilities = ["thinking"] }`},
	},
	{
		name: "droid", model: "custom:mock-model-1",
		env: []string{"FACTORY_API_KEY=fk-dummy", "FACTORY_OTEL_ENABLED=false"},
		files: map[string]string{".factory/settings.json": `{
			"cloudSessionSync": false, "sessionDefaultSettings": {"model": "custom:usual-0"},
			"customModels": [
				{"model": "usual", "displayName": "usual", "baseUrl": "$MOCK/v1", "apiKey": "dummy",
					"provider": "generic-chat-completion-api"},
				{"model": "mock-model", "displayName": "mock-model", "baseUrl": "$MOCK/v1", "apiKey": "dummy",
					"provider": "generic-chat-completion-api", "reasoningEffort": "high"}]}`},
	},
	{
		name: "pi", model: "mock/mock-model",
		env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		files: map[string]string{".pi/agent/models.json": `{"providers": {"mock": {
			"baseUrl": "$MOCK/v1", "api": "openai-completions", "apiKey": "dummy",
			"models": [{"id": "usual"}, {"id": "mock-model", "reasoning": true, "contextWindow": 1000000}]}}}`},
	},
	{
		name: "goose", model: "mock-model", scripts: []string{"acp"},
		env: []string{
			"GOOSE_PROVIDER=openai", "GOOSE_MODEL=usual", "OPENAI_HOST=$MOCK", "OPENAI_API_KEY=dummy",
			"GOOSE_CONTEXT_LIMIT=1000000", "GOOSE_TELEMETRY_OFF=1", "GOOSE_DISABLE_KEYRING=1",
		},
	},
}
