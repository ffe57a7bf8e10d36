const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("diorama.run", (uri) => runOnModel("run", uri)),
    vscode.commands.registerCommand("diorama.repl", (uri) => runOnModel("repl", uri)),
    vscode.commands.registerCommand("diorama.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("diorama.path") && restart()),
  );
  await restart();
}

/** @returns {Promise<void>} */
async function deactivate() {
  if (client?.isRunning()) {
    await client.dispose();
  }
  client = undefined;
}

/** @returns {string} */
function program() {
  return vscode.workspace.getConfiguration("diorama").get("path") || "diorama";
}

/** @returns {Promise<void>} */
async function restart() {
  await deactivate();
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "diorama" }));
  client = new LanguageClient("diorama", "Diorama", { command: program(), args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot start "${program()}". Install Diorama, or set diorama.path.`);
  }
}

/**
 * Runs a command of the program in a terminal panel. No shell reads the file's name.
 * @param {string} command
 * @param {vscode.Uri | undefined} chosen The file whose button was pressed, if one was.
 * @returns {Promise<void>}
 */
async function runOnModel(command, chosen) {
  const uri = chosen ?? vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") {
    vscode.window.showErrorMessage("Save the model to a file first.");
    return;
  }
  // The model may use other files that have unsaved edits.
  const models = vscode.workspace.textDocuments.filter((each) => each.languageId === "diorama" && !each.isUntitled);
  await Promise.all(models.filter((model) => model.isDirty).map((model) => model.save()));

  const execution = new vscode.ProcessExecution(program(), [command, uri.fsPath], { cwd: path.dirname(uri.fsPath) });
  const scope = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.TaskScope.Workspace;
  const name = `${command} ${path.basename(uri.fsPath)}`;
  const task = new vscode.Task({ type: "process" }, scope, name, "diorama", execution);
  task.presentationOptions = { clear: true, focus: command === "repl" };
  await vscode.tasks.executeTask(task);
}

module.exports = { activate, deactivate };
