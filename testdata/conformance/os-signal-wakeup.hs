-- A signal from outside reaches a program that is asleep, waiting on a descriptor, or busy.
import Control.Concurrent
import Control.Exception
import Control.Monad
import System.Environment
import System.IO
import System.Posix
import System.Process hiding (createPipe)

{-# NOINLINE burn #-}
burn :: Integer -> Integer
burn n = if n < 0 then n else burn (n + 1)

states :: [(String, IO ())]
states =
  [ ("asleep", threadDelay 600000000)
  , ("reading", createPipe >>= threadWaitRead . fst)
  , ("busy", void (evaluate (burn 0))) ]

main :: IO ()
main = getArgs >>= \args -> case args of
  [name] | Just state <- lookup name states -> do
    me <- myThreadId
    _ <- installHandler sigUSR1 (Catch (throwTo me Overflow)) Nothing
    (putStrLn "ready" >> hFlush stdout >> state) `catch` \e -> putStr (show (e :: SomeException))
  _ -> do
    exe <- getExecutablePath
    forM_ [(name, signal) | (name, _) <- states, signal <- [sigINT, sigUSR1]] $ \(name, signal) -> do
      (_, Just out, _, child) <- createProcess (proc exe [name]) { std_out = CreatePipe }
      Just pid <- getPid child
      _ <- hGetLine out
      threadDelay 50000
      signalProcess signal pid
      rest <- hGetContents out
      status <- length rest `seq` waitForProcess child
      print (name, rest, status)
