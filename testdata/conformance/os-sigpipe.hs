-- Writing to a closed pipe is an exception and not death, on the standard descriptors too;
-- a program may ask for death again; and children start with the default.
import Control.Exception
import Control.Monad
import GHC.IO.Exception
import System.Environment
import System.IO
import System.Posix
import System.Process hiding (createPipe)

breakPipeOn :: Fd -> IO ()
breakPipeOn fd = createPipe >>= \(r, w) -> dupTo w fd >> closeFd r >> closeFd w

attempt :: Fd -> IO String
attempt fd = either (show . ioe_type) show <$> try (fdWrite fd "x")

modes :: [(String, IO ())]
modes =
  [ ("pipe", breakPipeOn 50 >> attempt 50 >>= putStr)
  , ("stdout", breakPipeOn 1 >> attempt 1 >>= hPutStr stderr)
  , ("stderr", breakPipeOn 2 >> attempt 2 >>= putStr)
  , ("uncaught on stdout", breakPipeOn 1 >> forever (putStrLn "y"))
  , ("raised", raiseSignal sigPIPE >> putStr "alive")
  , ("default", installHandler sigPIPE Default Nothing >> breakPipeOn 50 >> attempt 50 >>= putStr)
  , ("exec", executeFile "sh" True ["-c", "kill -PIPE $$; echo alive"] Nothing) ]

main :: IO ()
main = getArgs >>= \args -> case args of
  [name] | Just mode <- lookup name modes -> mode
  _ -> do
    exe <- getExecutablePath
    forM_ modes $ \(name, _) -> readProcessWithExitCode exe [name] "" >>= \r -> print (name, r)
