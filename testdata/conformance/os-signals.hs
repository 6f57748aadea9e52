-- Handlers: Catch, CatchOnce, CatchInfo, Ignore, the previous handler, blocked signals.
import Control.Concurrent
import Control.Monad
import System.IO
import System.Posix

name :: Handler -> String
name h = case h of
  Default -> "Default"; Ignore -> "Ignore"; Catch _ -> "Catch"; CatchOnce _ -> "CatchOnce"
  CatchInfo _ -> "CatchInfo"; CatchInfoOnce _ -> "CatchInfoOnce"

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  me <- getProcessID
  m <- newEmptyMVar
  let set s h = installHandler s h Nothing >>= putStrLn . ("was " ++) . name
      await = do r <- tryTakeMVar m; maybe (threadDelay 500 >> await) pure r
  set sigUSR1 (Catch (putMVar m "usr1"))
  replicateM 50 (signalProcess sigUSR1 me >> await) >>= print . length
  set sigUSR1 (CatchInfo (\i -> putMVar m (show (siginfoSignal i))))
  signalProcess sigUSR1 me >> await >>= putStrLn
  set sigUSR1 Ignore
  signalProcess sigUSR1 me
  set sigUSR1 Default
  set sigHUP (Catch (putMVar m "hup"))
  blockSignals (addSignal sigHUP emptySignalSet)      -- main is bound, so this is its own mask
  raiseSignal sigHUP
  threadDelay 20000
  (,) <$> tryTakeMVar m <*> (inSignalSet sigHUP <$> getPendingSignals) >>= print
  unblockSignals (addSignal sigHUP emptySignalSet)
  await >>= putStrLn
  set sigTERM (CatchOnce (putMVar m "term, once"))
  signalProcess sigTERM me >> await >>= putStrLn
  signalProcess sigTERM me                            -- fatal this time
  threadDelay 30000000
  putStrLn "not reached"
