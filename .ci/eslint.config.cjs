// The type checker knows the browser's names, so it is left to find those that are undefined.
module.exports = [
	require("@eslint/js").configs.recommended,
	{ languageOptions: { sourceType: "script" }, rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } },
	{ files: ["report/write/html/page/**/*.js"], rules: { "no-unused-vars": ["error", { vars: "local" }] } },
];
