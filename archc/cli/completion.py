import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete archc's commands and options.

    \b
    Examples:
      eval "$(archc completion bash)"
      archc completion fish > ~/.config/fish/completions/archc.fish
    """
    shell_complete(context.find_root().command, {}, "archc", "_ARCHC_COMPLETE", f"{shell}_source")
